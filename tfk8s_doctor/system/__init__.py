"""All that touches the machine: reading the checked tree, writing, the cache, workers."""
