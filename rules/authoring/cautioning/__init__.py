"""The warnings that `rules.authoring.cautions` gathers, by what they are about."""
