"""Which junctions and stretches of road to treat first."""
