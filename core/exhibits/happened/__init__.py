"""What happened: how many, how severe and when."""
