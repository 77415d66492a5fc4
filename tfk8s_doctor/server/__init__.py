"""The language server: the protocol on one side, `engine.editor` on the other."""
