"""The parts of scripts.generate_immutable_fields."""
