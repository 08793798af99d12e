"""The fight that `turnlog demo` plays."""
