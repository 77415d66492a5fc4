"""Who installs which CRD, and which kinds are served."""
