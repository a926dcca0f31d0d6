"""The salespeople's pages about records. Those about rules and jobs are in `rules.views`."""
