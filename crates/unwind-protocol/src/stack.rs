//! The simulator's views.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Response {}
