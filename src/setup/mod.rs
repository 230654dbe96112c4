pub mod adopt;
pub mod demo;
pub mod doctor;
pub mod init;
mod misplaced;
pub mod problems;
pub mod warnings;
