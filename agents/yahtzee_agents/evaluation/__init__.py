"""Measuring agents against perfect play and against each other, and recording what they did."""
