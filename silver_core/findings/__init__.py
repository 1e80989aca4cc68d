"""What a run's account and diagnosis come to: a headline, and a few findings, each with a picture and its evidence."""
