"""Linear elasticity by finite elements on a voxel grid."""
