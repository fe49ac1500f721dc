//! Between the service worker and the page module.
