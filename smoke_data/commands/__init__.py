"""The click commands. Each parses options, makes one API call and prints."""
