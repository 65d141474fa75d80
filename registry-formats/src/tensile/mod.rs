//! The indexes of Tensile library folders.
