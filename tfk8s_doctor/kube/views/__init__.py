"""What a cluster can be asked, and the views that answer without a connection."""
