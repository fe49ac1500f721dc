pub fn listen() {}
