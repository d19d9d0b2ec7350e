"""What the black-box tests share. Nothing here uses smearctl's own code."""
