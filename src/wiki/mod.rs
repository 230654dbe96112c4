pub mod change_pages;
pub mod files;
pub mod filing;
pub mod gate;
pub mod page;
pub mod soul;
