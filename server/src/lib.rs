//! The usage-steps-v1 feed over HTTP: server, web page and client.
