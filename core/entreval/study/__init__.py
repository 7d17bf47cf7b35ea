"""A study: finding its tables, and parsing them into typed values."""
