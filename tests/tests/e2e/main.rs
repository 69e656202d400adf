//! Tests of the whole product, in one program so that it is linked once.
#![cfg(test)]

mod batch;
mod changing_media;
mod clips;
mod commands;
mod devices;
mod export;
mod fuzz;
mod joins;
mod limits;
mod media;
mod options;
mod project;
mod publish;
mod scenes;
mod seeking;
mod signal;
mod streams;
mod sync;
mod tables;
mod tuning;
mod unread;
mod verdict;
mod window;
