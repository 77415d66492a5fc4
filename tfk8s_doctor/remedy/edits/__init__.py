"""From the edits that findings carry to new text for the files."""
