"""Private. The claim guard: what copy says that its facts do not."""
