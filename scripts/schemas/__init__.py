"""The parts of generate_schemas.py."""
