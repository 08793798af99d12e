"""Archives, and all that can be done with one offline: verify, replay, transcribe and report."""
