"""GloVe vectors for morphemes (Pennington et al. 2014), in memory that the corpus does not set."""
