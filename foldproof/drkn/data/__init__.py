"""From a user's data file to features and labels."""
