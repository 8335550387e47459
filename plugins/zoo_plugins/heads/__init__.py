"""What the recipes `images` and `text` learn on top of a frozen encoder, by cross-validation."""
