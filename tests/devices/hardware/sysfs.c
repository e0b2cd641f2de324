/* Preloaded, this makes the files under $HASHRIG_SYSFS behave as a driver's: a write goes to the socket
   $SYSFS_DRIVER as "path\0data", and the answer is that write's errno. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

ssize_t write(int file, const void *data, size_t size) {
    char link[32], message[4096] = "", *root = getenv("HASHRIG_SYSFS");
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    ssize_t length = readlink(link, message, 2048) + 1;
    if (!root || size > 2000 || strncmp(message, root, strlen(root))) return syscall(SYS_write, file, data, size);
    struct sockaddr_un address = {AF_UNIX};
    strcpy(address.sun_path, getenv("SYSFS_DRIVER"));
    int driver = socket(AF_UNIX, SOCK_STREAM, 0);
    unsigned char error = EIO;
    memcpy(message + length, data, size);
    if (!connect(driver, (struct sockaddr *)&address, sizeof address) && send(driver, message, length + size, 0) > 0)
        recv(driver, &error, 1, 0);
    close(driver);
    errno = error;
    return error ? -1 : (ssize_t)size;
}
