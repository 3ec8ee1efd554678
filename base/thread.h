/* Threads that leave signals to the main thread. */
#pragma once

#include <pthread.h>

/* As pthread_create. The thread gets only the signals of its own crashes. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
