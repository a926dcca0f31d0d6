"""An event becomes jobs, and a timer that is due becomes an event."""
