#!/bin/sh
# The least that an agent can be: run and jump in a fixed rhythm, without looking.
# The address and the grant are in the environment. A step is refused once the task is over.
while framestep step "$FRAMESTEP_SESSION" right:84 right+a:8 right:44 right+a:8; do :; done
