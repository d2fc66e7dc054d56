"""Where documents come from: which files a source holds, at which versions, and their bytes."""
