// A library that only has a version: -DFUNCTION gives -DVERSION.

int FUNCTION(int *version) {
    *version = VERSION;
    return 0;
}
