"""From a download or a user's folder into the data folder."""
