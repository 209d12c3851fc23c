//! The durable store and provider of the usage-steps-v1 feed.
