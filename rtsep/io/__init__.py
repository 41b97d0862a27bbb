"""Reading and writing audio: files in any format, and raw samples."""
