//! Passes open files to another process over a Unix socket.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

/// The size of a control message that carries up to three descriptors.
const MESSAGE_BYTES: usize = rustix::cmsg_space!(ScmRights(3));

/// With this flag, not even a child that another thread is just starting inherits the descriptors.
#[cfg(target_os = "linux")]
const CLOSE_ON_EXEC: RecvFlags = RecvFlags::CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
const CLOSE_ON_EXEC: RecvFlags = RecvFlags::empty();

/// Sends up to three descriptors, with the one byte of data that they need to travel with.
pub fn send_descriptors(socket: &UnixStream, descriptors: &[BorrowedFd]) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); MESSAGE_BYTES];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !descriptors.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(descriptors));
    }
    let data = [IoSlice::new(&[0])];
    sendmsg(socket, &data, &mut control, SendFlags::empty())?;
    Ok(())
}

/// Waits for what [`send_descriptors`] sends. Returns `None` if the other end is closed.
pub fn receive_descriptors(socket: &UnixStream) -> io::Result<Option<Vec<OwnedFd>>> {
    let mut space = [MaybeUninit::uninit(); MESSAGE_BYTES];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut byte = [0];
    let mut data = [IoSliceMut::new(&mut byte)];
    if recvmsg(socket, &mut data, &mut control, CLOSE_ON_EXEC)?.bytes == 0 {
        return Ok(None);
    }

    let mut descriptors = Vec::new();
    if let Some(RecvAncillaryMessage::ScmRights(received)) = control.drain().next() {
        descriptors.extend(received);
    }
    for descriptor in &descriptors {
        fcntl_setfd(descriptor, FdFlags::CLOEXEC)?;
    }
    Ok(Some(descriptors))
}
