"""Every operator against the copy bandwidth, NPP, CV-CUDA and OpenCV."""
