"""The parts of scripts.generate_provider_schemas."""
