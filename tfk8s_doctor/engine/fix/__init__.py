"""`fix`: stages and blocks, for one root or a folder of them."""
