//! Guards that no other model needs.
