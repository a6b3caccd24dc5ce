"""Teachers' labelling: choosing cases, Argilla in and out, and agreement."""
