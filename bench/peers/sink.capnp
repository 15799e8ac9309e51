@0xcb13933c698f435c;

interface Sink {
  put @0 (data :Data) -> (data :Data);
}
