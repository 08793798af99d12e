"""Generated from proto/turnlog/v1. DO NOT EDIT."""
