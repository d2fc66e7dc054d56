"""Korean text in; a pretrained encoder and a dependency parser out."""
