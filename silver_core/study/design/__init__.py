"""What a researcher decides, and the frozen versions made from it. Uses no other part of `study`."""
