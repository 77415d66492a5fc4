"""What the Kubernetes and Helm providers do, from tables that the real ones gave."""
