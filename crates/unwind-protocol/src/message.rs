//! The envelopes that the page and the worker exchange.
