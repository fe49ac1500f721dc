require('saw:module');
