"""Programs that run the same with and without twinrand."""
